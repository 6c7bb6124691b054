const VERTEX = `
varying vec3 heading;
void main() {
    heading = position;
    gl_Position = (projectionMatrix * vec4(mat3(viewMatrix) * position, 1.0)).xyww;
}`;
const FRAGMENT = `
varying vec3 heading;
void main() {
    gl_FragColor = vec4(fractal_sky(normalize(heading)), 1.0);
    #include <tonemapping_fragment>
    #include <colorspace_fragment>
}`;

/**
 * Makes the sky. Add it to the scene, where it stays behind all else.
 * @param {Partial<Settings>} [given]
 * @returns {THREE.Mesh & { settings: Settings }}
 */
export default function create(given = {}) {
  const { uniforms, settings, tick } = settingsOf(given);
  const source = { vertexShader: VERTEX, fragmentShader: SOURCE + FRAGMENT };
  const material = new THREE.ShaderMaterial({ ...source, uniforms, side: THREE.BackSide, depthWrite: false });
  const sky = new THREE.Mesh(new THREE.BoxGeometry(2, 2, 2), material);
  return Object.assign(sky, { settings, frustumCulled: false, onBeforeRender: tick });
}

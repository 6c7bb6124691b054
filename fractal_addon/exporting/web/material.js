const VARYINGS = "varying vec3 fractal_place; varying vec2 fractal_uv; varying mat4 fractal_model; varying vec4 fractal_clip;";
const VERTEX = `
fractal_place = position;
fractal_uv = ${UV};
fractal_model = modelMatrix;
#ifdef USE_INSTANCING
fractal_model *= instanceMatrix;
#endif
fractal_clip = gl_Position;`;
const PHYSICAL = `
#ifdef USE_CLEARCOAT
material.clearcoat = fractal.coat;
#endif
#ifdef USE_SHEEN
material.sheenColor = vec3(fractal.sheen);
#endif`;
const SURFACE = `
FractalSurface fractal = fractal_surface(inverseTransformDirection(normal, viewMatrix));
diffuseColor = vec4(fractal.base_color, diffuseColor.a * fractal.alpha);
metalnessFactor = fractal.metallic;
roughnessFactor = fractal.roughness;
totalEmissiveRadiance = fractal.emission;
float transmission = fractal.transmission; // This hides the uniform of that name.
normal = transformDirection(fractal.normal.xzy * vec3(1.0, 1.0, -1.0), viewMatrix);`;

const after = (source, chunk, lines) => source.replace(`#include <${chunk}>`, (found) => `${found}\n${lines}`);

/**
 * Makes the material.
 * @param {Partial<Settings>} [given]
 * @returns {THREE.MeshPhysicalMaterial & { settings: Settings }}
 */
export default function create(given = {}) {
  const { uniforms, settings, tick } = settingsOf(given);
  const material = new THREE.MeshPhysicalMaterial({ side: THREE.DoubleSide, ...PROPERTIES });
  if (UV === "uv1") material.defines.USE_UV1 = "";
  material.onBeforeRender = tick;
  material.clone = () => Object.assign(create(settings).copy(material), { defines: { ...material.defines } });
  material.customProgramCacheKey = () => SOURCE;
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, uniforms);
    shader.vertexShader = after(after(shader.vertexShader, "common", VARYINGS), "project_vertex", VERTEX);
    const additions = { common: VARYINGS + SOURCE, emissivemap_fragment: SURFACE, lights_physical_fragment: PHYSICAL };
    for (const [chunk, lines] of Object.entries(additions)) shader.fragmentShader = after(shader.fragmentShader, chunk, lines);
  };
  return Object.assign(material, { settings });
}

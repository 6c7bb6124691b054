// Puts each exported material on its mesh, and writes what the shader gives for each channel into the page.
import * as THREE from "three";
import { GLTFLoader } from "three/examples/jsm/loaders/GLTFLoader.js";

const SHOWN = `
vec3 facing = inverseTransformDirection(normal, viewMatrix);
if (test_channel == 0) gl_FragColor.rgb = diffuseColor.rgb;
if (test_channel == 1) gl_FragColor.rgb = vec3(metalnessFactor, roughnessFactor, 0.0);
if (test_channel == 2) gl_FragColor.rgb = vec3(facing.x, -facing.z, facing.y) * 0.5 + 0.5;
if (test_channel == 3) gl_FragColor.rgb = totalEmissiveRadiance;
`;

/** `makers` holds each exported module's function, by look and then by shape. */
export async function draw(job, makers, glb) {
  const renderer = new THREE.WebGLRenderer({ alpha: true });
  renderer.setSize(job.side * job.shapes.length, job.side);
  const [across, up] = [(job.spacing * job.shapes.length) / 2, job.spacing / 2];
  const camera = new THREE.OrthographicCamera(-across, across, up, -up, 0.1, 10);
  camera.position.z = 5;
  const bytes = Uint8Array.from(atob(glb), (letter) => letter.charCodeAt(0));
  const { scene } = await new GLTFLoader().parseAsync(bytes.buffer, "");
  const [chosen, pictures] = [{ value: 0 }, {}];
  for (const [look, channels] of Object.entries(job.looks)) {
    const materials = job.shapes.map((shape) => (scene.getObjectByName(shape).material = makers[look][shape]()));
    for (const material of materials) {
      const own = material.onBeforeCompile;
      material.onBeforeCompile = (shader) => {
        own(shader);
        shader.uniforms.test_channel = chosen;
        const source = shader.fragmentShader.replace("#include <tonemapping_fragment>", SHOWN);
        shader.fragmentShader = `uniform int test_channel;\n${source}`;
      };
    }
    for (const channel of channels) {
      for (const [at, time] of job.times.entries()) {
        chosen.value = job.channels.indexOf(channel);
        for (const material of materials) material.settings.time = time;
        renderer.render(scene, camera);
        pictures[`three ${look} ${channel} ${at}`] = renderer.domElement.toDataURL().split(",")[1];
      }
    }
  }
  document.body.textContent = JSON.stringify(pictures);
}

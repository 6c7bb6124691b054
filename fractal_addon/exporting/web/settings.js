/** Makes the uniforms, and an object whose properties read and write them. `time` runs by itself unless it is set. */
function settingsOf(given) {
  const uniforms = { fractal_time: { value: 0 } };
  const settings = { time: null };
  for (const [name, value] of Object.entries(defaults())) {
    const uniform = (uniforms[`fractal_set_${name}`] = { value });
    const set = (next) => {
      if (!value.copy) uniform.value = next;
      else if (Array.isArray(next)) value.fromArray(next);
      else value[value.isColor ? "set" : "copy"](next);
    };
    Object.defineProperty(settings, name, { enumerable: true, get: () => uniform.value, set });
  }
  const unknown = Object.keys(given).find((name) => !(name in settings));
  if (unknown) throw new Error(`There is no setting "${unknown}". There are: ${Object.keys(settings).join(", ")}.`);
  Object.assign(Object.seal(settings), given);
  const began = performance.now();
  const tick = () => (uniforms.fractal_time.value = settings.time ?? (performance.now() - began) / 1000);
  return { uniforms, settings, tick };
}

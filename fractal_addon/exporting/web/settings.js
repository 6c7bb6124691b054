/** Makes the uniforms, and an object whose properties read and write them. `time` runs by itself unless it is set. */
function settingsOf(given) {
  const uniforms = { fractal_time: { value: 0 } };
  const settings = { time: null };
  for (const [name, value] of Object.entries(defaults())) {
    const uniform = (uniforms[`fractal_set_${name}`] = { value });
    const set = (next) => (value.isColor ? value.set(next) : value.copy ? value.copy(next) : (uniform.value = next));
    Object.defineProperty(settings, name, { enumerable: true, get: () => uniform.value, set });
  }
  Object.assign(Object.seal(settings), given);
  const began = performance.now();
  const tick = () => (uniforms.fractal_time.value = settings.time ?? (performance.now() - began) / 1000);
  return { uniforms, settings, tick };
}

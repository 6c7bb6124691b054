// Prints what the npm package interactive-shader-format makes of an ISF file, as JSON.
const Parser = require("interactive-shader-format/src/ISFParser");

const parser = new Parser();
parser.parse(require("fs").readFileSync(0, "utf8"));
if (!parser.valid) throw parser.error;
console.log(JSON.stringify({ kind: parser.type, inputs: parser.inputs, fragment: parser.fragmentShader }));

// Runs the ArkTS linter and type checker, through the entry point that the official build calls.
// Usage: node lint.js FILE.ets...    Prints the errors as JSON.
// HMBRIDGE_SDK names a real SDK's folder that holds kits/, api/ and arkts/. Without it, our own declarations are used.

const path = require('path');
const ts = require('ohos-typescript');

const normal = (file) => path.resolve(file).replaceAll('\\', '/');
const sdk = normal(process.env.HMBRIDGE_SDK || path.join(__dirname, 'sdk'));
const ours = normal(path.join(__dirname, 'not-in-sdk'));
const files = process.argv.slice(2).map(normal);

const options = {
  target: ts.ScriptTarget.ES2021,
  module: ts.ModuleKind.ES2020,
  moduleResolution: ts.ModuleResolutionKind.NodeJs,
  moduleDetection: ts.ModuleDetectionKind.Force,
  lib: ['lib.es2021.d.ts'],
  types: [],
  noEmit: true,
  skipLibCheck: true,
  allowSyntheticDefaultImports: true,
  experimentalDecorators: true,
  needDoArkTsLinter: true,
  isCompatibleVersion: false,
  compatibleSdkVersion: 24,
  incremental: true,
  tsBuildInfoFile: path.join(__dirname, '.tsbuildinfo'),
  baseUrl: sdk,
  paths: { netsock: ['api/@ohos.net.socket.d.ts'], '*': ['kits/*', 'api/*', 'arkts/*', `${ours}/*`] },
  // ArkUI's syntax, for the few components that our pages use.
  ets: {
    render: { method: ['build'], decorator: ['Builder'] },
    components: ['Column', 'Text'],
    extend: { decorator: [], components: [] },
    styles: { decorator: 'Styles', component: { name: 'Common', type: 'T', instance: 'CommonInstance' } },
    concurrent: { decorator: 'Concurrent' },
    customComponent: 'CustomComponent',
    propertyDecorators: [],
    emitDecorators: [],
    libs: [],
  },
};

const host = ts.createIncrementalCompilerHost(options);
const read = host.readFile;
// The compiler takes any specifier with ".so" in it for a native library of type any, so the socket module is renamed.
host.readFile = (file) => read(file)?.replace("from '@ohos.net.socket'", "from 'netsock'");

const builder = ts.createIncrementalProgramForArkTs({ rootNames: [...files, `${ours}/globals.d.ts`], options, host });
const program = builder.getProgram();
const diagnostics = [
  ...ts.ArkTSLinter_1_1.runArkTSLinter(builder, undefined, undefined, 'ArkTS_1_1'),
  ...files.map((file) => program.getSourceFile(file))
    .flatMap((source) => [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)]),
];

const errors = diagnostics
  .filter(({ category, file }) => category === ts.DiagnosticCategory.Error && files.includes(file?.fileName))
  .map(({ file, start, messageText }) => ({
    file: file.fileName,
    line: file.getLineAndCharacterOfPosition(start).line + 1,
    message: ts.flattenDiagnosticMessageText(messageText, ' '),
  }));
console.log(JSON.stringify(errors, null, 1));

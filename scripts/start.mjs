/** `npm start`: sets up, builds, and serves the demo. Arguments go to Vite, such as `--port 8080`. */
import { installPackages } from './lib/install.mjs';
import { run, step } from './lib/run.mjs';

await run(process.execPath, ['scripts/build.mjs']);
await installPackages('web');
step('Serving the demo');
await run(process.execPath, ['node_modules/vite/bin/vite.js', 'web', ...process.argv.slice(2)]);

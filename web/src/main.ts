// Shows the view that the address names. The views' code is small, and comes with this file, so
// that no control is ever on screen without its handler.
import { mount as model } from './bench/page/model-view.ts';
import { mount as benchmark } from './bench/page/view.ts';
import { mount as meaning } from './demo/meaning/view.ts';
import { mount as smoothness } from './demo/smoothness/view.ts';
import { mount as sound } from './demo/sound/view.ts';
import { mount as training } from './demo/training/view.ts';
import { mount as vision } from './demo/vision/view.ts';
import { workerFor } from './demo/workers.ts';
import { Activity, type View } from './ui/activity.ts';

const VIEWS: Record<string, (activity: Activity) => View> = {
  vision,
  meaning,
  smoothness,
  sound,
  training,
  benchmark,
  model,
};

const mounted = new Map<string, { activity: Activity; view: View }>();

function showView(): void {
  const asked = location.hash.slice(1);
  const name = Object.hasOwn(VIEWS, asked) ? asked : 'vision';
  // A hidden view must not keep the camera, nor take cores from the one that is measuring.
  for (const { activity } of mounted.values()) activity.leave();
  for (const link of document.querySelectorAll<HTMLAnchorElement>('nav a')) {
    link.ariaCurrent = link.hash === `#${name}` ? 'page' : null;
  }
  const sections = [...document.querySelectorAll<HTMLElement>('[data-view]')];
  for (const section of sections) section.hidden = section.dataset.view !== name;

  if (!mounted.has(name)) {
    const activity = new Activity(sections.find((section) => !section.hidden)!);
    mounted.set(name, { activity, view: VIEWS[name](activity) });
  }
  mounted.get(name)!.view.enter?.();
}

// A file dropped beside a view's target would otherwise replace the page.
for (const type of ['dragover', 'drop']) addEventListener(type, (event) => event.preventDefault());
addEventListener('hashchange', showView);
showView();
// For the status line, which tells of a failure too.
workerFor('lanes').catch(() => {});

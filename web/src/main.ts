// Shows the view that the address names. A view's code is fetched when it is first opened.
import { showStatus } from './demo/status.ts';
import { messageOf } from './shared/errors.ts';
import { Activity, type View } from './ui/activity.ts';

const VIEWS: Record<string, () => Promise<{ mount(activity: Activity): View }>> = {
  vision: () => import('./demo/vision/view.ts'),
  sound: () => import('./demo/sound/view.ts'),
  training: () => import('./demo/training/view.ts'),
  benchmark: () => import('./bench/page/view.ts'),
  model: () => import('./bench/page/model-view.ts'),
};

const mounted = new Map<string, { activity: Activity; view: Promise<View> }>();

function currentName(): string {
  const name = location.hash.slice(1);
  return Object.hasOwn(VIEWS, name) ? name : 'vision';
}

async function showView(): Promise<void> {
  const name = currentName();
  // A hidden view must not keep the camera, nor take cores from the one that is measuring.
  for (const { activity } of mounted.values()) activity.stop();
  for (const link of document.querySelectorAll<HTMLAnchorElement>('nav a')) {
    link.ariaCurrent = link.hash === `#${name}` ? 'page' : null;
  }
  const sections = [...document.querySelectorAll<HTMLElement>('[data-view]')];
  for (const section of sections) section.hidden = section.dataset.view !== name;

  if (!mounted.has(name)) {
    const activity = new Activity(sections.find((section) => !section.hidden)!);
    mounted.set(name, { activity, view: VIEWS[name]().then(({ mount }) => mount(activity)) });
  }
  const { activity, view } = mounted.get(name)!;
  try {
    const { enter } = await view;
    if (currentName() === name) enter?.();
  } catch (error) {
    activity.report(`This view could not be loaded: ${messageOf(error)}`);
  }
}

// A file dropped beside a view's target would otherwise replace the page.
for (const type of ['dragover', 'drop']) addEventListener(type, (event) => event.preventDefault());
addEventListener('hashchange', showView);
void showView();
void showStatus();

import { drop, expect, file, holdBack, problem, test } from './fixtures.js';
import { A_MAJOR, expectNotes, wav } from './media.js';

/** The MIDI notes, to the nearest, at which the middle of the spectrogram is brightest. */
const brightPitches = (page) =>
  page.locator('#sound-spectrogram').evaluate((canvas) => {
    const [HIGHEST_NOTE, ROWS_PER_NOTE] = [110, 6];
    const { data } = canvas.getContext('2d').getImageData(canvas.width / 2, 0, 1, canvas.height);
    const rows = [...Array(canvas.height).keys()].filter((row) => data[4 * row] > 200);
    return [...new Set(rows.map((row) => Math.round(HIGHEST_NOTE - (row + 0.5) / ROWS_PER_NOTE)))];
  });

test('shows the built-in chord, and finds its notes', async ({ page, site }) => {
  await page.goto(`${site}#sound`);
  await expectNotes(page, A_MAJOR);
  expect(await brightPitches(page)).toEqual([76, 73, 69]);
  await expect(page.locator('#sound-fft')).toHaveText(/\d ms$/);
});

test('names a file that is no sound, then reads one that spans several windows', async ({
  page,
  site,
}) => {
  await page.goto(`${site}#sound`);
  await expectNotes(page, A_MAJOR);
  await page.setInputFiles('#sound-file', file('song.mp3', 'just text'));
  await expect(problem(page)).toContainText('song.mp3 is not a sound');

  await drop(page, file('<i>fifth.wav', wav([60, 67], 5)));
  await expectNotes(page, ['C4', 'G4']);
  await expect(page.locator('#sound-name')).toHaveText('<i>fifth.wav');
  await expect(page.locator('#sound-length')).toHaveText('5.0 s');

  await drop(page, file('silence.wav', wav([], 0.01)));
  await expect(page.locator('#sound-notes')).toHaveText('No notes');
});

test('plays a sound that is still being analysed, and then outlines its highest note', async ({
  page,
  site,
  context,
}) => {
  await page.addInitScript(() => {
    const { start } = AudioBufferSourceNode.prototype;
    AudioBufferSourceNode.prototype.start = function () {
      if (this.context instanceof AudioContext) window.played = this.buffer.duration;
      start.call(this);
    };
  });
  const release = await holdBack(context, '**/basic-pitch/*.bin');
  await page.goto(`${site}#sound`);
  await drop(page, file('high.wav', wav([60, 103], 3)));
  await page.getByRole('button', { name: 'Play' }).click();
  await expect.poll(() => page.evaluate(() => window.played)).toBe(3);
  await expect(page.getByText('Analysing…')).toBeVisible();
  release();
  await expectNotes(page, ['C4', 'G7']);
  await expect(page.getByText('Analysing…')).toBeHidden();
  const picture = await page.locator('#sound-spectrogram').boundingBox();
  const outline = await page.locator('#sound-overlay .note').last().boundingBox();
  expect(outline.y).toBeGreaterThan(picture.y);
});

test('finds the notes of the tune, though it is asked for the moment that its button shows', async ({
  page,
  site,
}) => {
  await page.addInitScript(() => {
    new MutationObserver((_, observer) => {
      const tune = document.querySelector('#sound-tune');
      if (!tune?.checkVisibility()) return;
      observer.disconnect();
      tune.click();
    }).observe(document, { subtree: true, attributes: true, childList: true });
  });
  await page.goto(`${site}#sound`);
  await expect(page.locator('#sound-name')).toHaveText('a tune');
  await expectNotes(page, ['B3', 'C4', 'D4', 'E4', 'G4', 'A4', 'C5', 'D5', 'E5', 'F5']);
});

test('says that a sound of one sample is too short', async ({ page, site }) => {
  await page.goto(`${site}#sound`);
  await drop(page, file('click.wav', wav([60], 1 / 44100)));
  await expect(problem(page)).toContainText('click.wav is too short');
  await expectNotes(page, A_MAJOR);
});

test('goes on with its analysis when the microphone is refused', async ({
  page,
  site,
  context,
}) => {
  await page.addInitScript(() => {
    navigator.mediaDevices.getUserMedia = () =>
      Promise.reject(new DOMException('', 'NotAllowedError'));
  });
  const release = await holdBack(context, '**/basic-pitch/*.bin');
  await page.goto(`${site}#sound`);
  await drop(page, file('fifth.wav', wav([60, 67], 2)));
  await page.getByRole('button', { name: 'Microphone' }).click();
  await expect(problem(page)).toContainText('permission was refused');
  release();
  await expectNotes(page, ['C4', 'G4']);
  await expect(page.locator('#sound-name')).toHaveText('fifth.wav');
});

import { drop, expect, file, problem, test } from './fixtures.js';
import { A_MAJOR, expectNotes, wav } from './media.js';

/** The MIDI notes, to the nearest, at which the middle of the spectrogram is brightest. */
const brightPitches = (page) =>
  page.locator('#sound-spectrogram').evaluate((canvas) => {
    const [HIGHEST_NOTE, ROWS_PER_NOTE] = [101, 6];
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

test('finds the notes of the built-in tune', async ({ page, site }) => {
  await page.goto(`${site}#sound`);
  await expectNotes(page, A_MAJOR);
  await page.getByRole('button', { name: 'Tune' }).click();
  await expectNotes(page, ['B3', 'C4', 'D4', 'E4', 'G4', 'A4', 'C5', 'D5', 'E5', 'F5']);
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

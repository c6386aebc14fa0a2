import { byId } from '../../ui/dom.ts';

/** At both limits, a turn takes some seconds on a laptop. */
const MOST_SENTENCES = 100;
/** The tokenizer keeps 512 tokens, and makes at most one of each character of English. */
const LONGEST_SENTENCE = 500;

export interface Question {
  query: string;
  sentences: string[];
}

function refuse(field: HTMLElement, message: string): never {
  field.focus();
  throw new Error(message);
}

function checkLength(field: HTMLElement, name: string, { length }: string): void {
  if (length <= LONGEST_SENTENCE) return;
  refuse(field, `${name} has ${length} characters. Shorten it to ${LONGEST_SENTENCE} or fewer.`);
}

/** Throws what is wrong, with the focus on the field to be corrected. */
export function readForm(): Question {
  const queryField = byId<HTMLInputElement>('meaning-query');
  const query = queryField.value.trim();
  if (!query) refuse(queryField, 'Write what you are looking for.');
  checkLength(queryField, 'What you are looking for', query);

  const field = byId<HTMLTextAreaElement>('meaning-sentences');
  const lines = field.value.split('\n').map((line) => line.trim());
  const sentences = lines.filter(Boolean);
  if (!sentences.length) refuse(field, 'Write some sentences to rank, one on each line.');
  if (sentences.length > MOST_SENTENCES) {
    refuse(field, `There are ${sentences.length} sentences. Keep ${MOST_SENTENCES} or fewer.`);
  }
  lines.forEach((line, i) => checkLength(field, `Line ${i + 1}`, line));
  return { query, sentences };
}

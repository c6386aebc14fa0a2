// Draws the examples: white outlines on black, at any angle, size and place.

export const SIDE = 28;

const polygon = (corners: number): number[][] =>
  Array.from({ length: corners + 2 }, (_, i) => {
    const angle = (2 * Math.PI * i) / corners;
    return [Math.cos(angle), Math.sin(angle)];
  });

/** Each shape as one stroke, within the unit circle. */
const STROKES = {
  circle: polygon(24),
  square: polygon(4),
  triangle: polygon(3),
  cross: [
    [-1, 0],
    [1, 0],
    [0, 0],
    [0, -1],
    [0, 1],
  ],
};

export const SHAPE_NAMES = Object.keys(STROKES);

export interface Batch {
  /** [count, SIDE, SIDE], from 0 to 1. */
  pixels: Float32Array;
  labels: number[];
}

export function drawShapes(count: number, random: () => number): Batch {
  const canvas = new OffscreenCanvas(SIDE, SIDE * count);
  const context = canvas.getContext('2d', { willReadFrequently: true })!;
  context.lineJoin = 'round';
  const labels = Array.from({ length: count }, (_, i) => i % SHAPE_NAMES.length);
  labels.forEach((label, i) => {
    const radius = 7 + 4 * random();
    const place = () => SIDE / 2 + (2 * random() - 1) * (SIDE / 2 - radius - 2);
    context.resetTransform();
    context.translate(place(), i * SIDE + place());
    context.rotate(2 * Math.PI * random());
    context.lineWidth = 1.5 + random();
    context.beginPath();
    for (const [x, y] of Object.values(STROKES)[label]) context.lineTo(radius * x, radius * y);
    context.stroke();
  });
  const { data } = context.getImageData(0, 0, canvas.width, canvas.height);
  return { pixels: new Float32Array(data.length / 4).map((_, i) => data[4 * i + 3] / 255), labels };
}

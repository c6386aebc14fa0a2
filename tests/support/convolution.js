// Convolution by its definition, in float64, for any number of spatial axes.

function* indices(shape, prefix = []) {
  if (prefix.length === shape.length) yield prefix;
  else for (let i = 0; i < shape[prefix.length]; i++) yield* indices(shape, [...prefix, i]);
}

/** Each axis is {input, taps, stride, dilation}, with `before` and `after` for explicit padding. */
export function resolveAxes(axes, pad) {
  return axes.map((axis) => {
    const span = (axis.taps - 1) * axis.dilation + 1;
    if (pad === 'same') {
      const output = Math.ceil(axis.input / axis.stride);
      return {
        ...axis,
        output,
        before: Math.floor(Math.max(0, (output - 1) * axis.stride + span - axis.input) / 2),
      };
    }
    const [before, after] = pad === 'valid' ? [0, 0] : [axis.before, axis.after];
    return {
      ...axis,
      before,
      output: Math.floor((axis.input + before + after - span) / axis.stride) + 1,
    };
  });
}

/**
 * The output, and the gradients of the input and the filter for `dy`. Data is channels-last. The
 * filter is [taps..., channels, filters]; depthwise, each channel has `filters` outputs of its own.
 */
export function convolveByDefinition({ batch, channels, filters, axes, depthwise }, x, filter, dy) {
  const outChannels = depthwise ? channels * filters : filters;
  const [y, dx, dFilter] = [dy, x, filter].map(({ length }) => new Float64Array(length));
  const allTaps = [...indices(axes.map(({ taps }) => taps))];
  let pixel = 0;
  for (const [image, ...position] of indices([batch, ...axes.map(({ output }) => output)])) {
    allTaps.forEach((taps, tap) => {
      const at = axes.map(
        ({ stride, dilation, before }, i) => position[i] * stride + taps[i] * dilation - before,
      );
      if (at.some((index, i) => index < 0 || index >= axes[i].input)) return;
      const source = at.reduce((index, next, i) => index * axes[i].input + next, image);
      for (let c = 0; c < channels; c++) {
        for (let f = 0; f < filters; f++) {
          const input = source * channels + c;
          const weight = (tap * channels + c) * filters + f;
          const output = pixel * outChannels + (depthwise ? c * filters : 0) + f;
          y[output] += x[input] * filter[weight];
          dx[input] += dy[output] * filter[weight];
          dFilter[weight] += dy[output] * x[input];
        }
      }
    });
    pixel++;
  }
  return [y, dx, dFilter];
}

// Each work-item makes one element of the result, or one row. Tensors are C-contiguous float32.

// Work comes in whole groups, so the last items may have nothing to do.
#define ITEM(i) const long i = get_global_id(0); if (i >= count) return
#define IN global const float *
#define OUT long count, global float *out

kernel void fill(OUT, float value) { ITEM(i); out[i] = value; }
kernel void add(OUT, IN a, IN b) { ITEM(i); out[i] = a[i] + b[i]; }
kernel void subtract(OUT, IN a, IN b) { ITEM(i); out[i] = a[i] - b[i]; }
kernel void multiply(OUT, IN a, IN b) { ITEM(i); out[i] = a[i] * b[i]; }
kernel void scale(OUT, IN x, IN factor) { ITEM(i); out[i] = x[i] * *factor; }

// Not fmax, which would turn NaN into 0.
kernel void relu(OUT, IN x) { ITEM(i); out[i] = x[i] < 0 ? 0 : x[i]; }
kernel void relu_gradient(OUT, IN y, IN dy) { ITEM(i); out[i] = dy[i] * (y[i] > 0); }

// The strides say whether each matrix is transposed. The bias may be null.
kernel void product(OUT, IN a, IN b, IN bias, long columns, long depth,
                    long a_row, long a_step, long b_step, long b_column) {
  ITEM(i);
  a += i / columns * a_row;
  b += i % columns * b_column;
  float sum = 0;
  for (long k = 0; k < depth; k++) sum += a[k * a_step] * b[k * b_step];
  out[i] = bias ? sum + bias[i % columns] : sum;
}

kernel void column_sums(OUT, IN x, long rows, float factor) {
  ITEM(column);
  float sum = 0;
  for (long row = 0; row < rows; row++) sum += x[row * count + column];
  out[column] = sum * factor;
}

// A row's largest score, and the sum of the exponentials of the scores less that.
float2 peak_and_total(IN scores, long classes) {
  float peak = -INFINITY, total = 0;
  for (long k = 0; k < classes; k++) peak = fmax(peak, scores[k]);
  for (long k = 0; k < classes; k++) total += exp(scores[k] - peak);
  return (float2)(peak, total);
}

kernel void softmax(OUT, IN x, long classes) {
  ITEM(row);
  const float2 found = peak_and_total(x + row * classes, classes);
  for (long i = row * classes; i < (row + 1) * classes; i++) out[i] = exp(x[i] - found.x) / found.y;
}

kernel void cross_entropy(OUT, IN x, global const int *labels, long classes) {
  ITEM(row);
  const float2 found = peak_and_total(x + row * classes, classes);
  out[row] = log(found.y) - (x[row * classes + labels[row]] - found.x);
}

kernel void cross_entropy_gradient(OUT, IN p, global const int *labels, IN dloss, long classes,
                                   float share) {
  ITEM(i);
  out[i] = (p[i] - (labels[i / classes] == i % classes)) * (share * *dloss);
}

// Copies the rows of `part` into the wider rows of `out`.
kernel void place(OUT, IN part, long width, long whole_width, long offset) {
  ITEM(i);
  out[i / width * whole_width + offset + i % width] = part[i];
}

// Square windows over NCHW images. The item's window starts at (top, left).
#define WINDOWS long height, long width, long rows, long columns, long span, long stride, long pad
#define WINDOW(i) const long plane = i / (rows * columns), \
  top = i / columns % rows * stride - pad, left = i % columns * stride - pad

kernel void convolve(OUT, IN x, IN w, IN bias, long channels, long filters, WINDOWS) {
  ITEM(i);
  WINDOW(i);
  x += plane / filters * channels * height * width;
  w += plane % filters * channels * span * span;
  float sum = 0;
  for (long r = top; r < top + span; r++)
    for (long c = left; c < left + span; c++, w++) {
      const bool is_inside = r >= 0 && r < height && c >= 0 && c < width;
      for (long k = 0; k < channels; k++)
        sum += (is_inside ? x[(k * height + r) * width + c] : 0) * w[k * span * span];
    }
  out[i] = bias ? sum + bias[plane % filters] : sum;
}

kernel void pool(OUT, IN x, long averages, WINDOWS) {
  ITEM(i);
  WINDOW(i);
  float peak = -INFINITY, sum = 0;
  long taken = 0;
  for (long r = max(top, 0L); r < min(top + span, height); r++)
    for (long c = max(left, 0L); c < min(left + span, width); c++, taken++) {
      const float value = x[(plane * height + r) * width + c];
      peak = value > peak || isnan(value) ? value : peak;
      sum += value;
    }
  out[i] = averages ? sum / taken : peak;
}

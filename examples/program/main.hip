// Multiplies two matrices on the GPU, and compares the result with the host's.
#include "../multiply.hip"

#include <cstdio>
#include <cstdlib>

constexpr int Depth = 64;

static void check(hipError_t status) {
  if (status == hipSuccess)
    return;
  std::fprintf(stderr, "multiply: %s\n", hipGetErrorString(status));
  std::exit(1);
}

// Small whole numbers keep every sum exact.
static float *makeMatrix(int size, int period) {
  float *matrix;
  check(hipMallocManaged(&matrix, size * sizeof(float)));
  for (int i = 0; i < size; ++i)
    matrix[i] = i % period;
  return matrix;
}

int main() {
  float *a = makeMatrix(Tile * Depth, 7), *b = makeMatrix(Depth * Tile, 11), *c = makeMatrix(Tile * Tile, 1);
  multiply<<<1, Threads>>>(a, b, c, Depth);
  check(hipGetLastError());
  check(hipDeviceSynchronize());

  int wrong = 0;
  for (int at = 0; at < Tile * Tile; ++at) {
    float sum = 0;
    for (int k = 0; k < Depth; ++k)
      sum += a[at / Tile * Depth + k] * b[k * Tile + at % Tile];
    wrong += c[at] != sum;
  }
  std::printf("%d of %d results differ from the host's\n", wrong, Tile * Tile);
  return wrong != 0;
}

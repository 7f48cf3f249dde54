// One workgroup computes a tile of C = A * B. All three are stored by rows.
#include <hip/hip_runtime.h>

constexpr int Tile = 128, Step = 16, PerThread = 8, Threads = 256;

// Where an element of a slab lies in LDS. The XOR spreads a column over the banks.
__device__ int place(int k, int at) { return k * Tile + (at ^ (2 * k)); }

// Four waves leave each thread so few registers that some values must go.
extern "C" __global__ void __launch_bounds__(Threads, 4)
    multiply(const float *a, const float *b, float *c, int depth) {
  __shared__ float slabA[Step * Tile], slabB[Step * Tile];
  int row = threadIdx.x / Step, column = threadIdx.x % Step;
  float sum[PerThread][PerThread] = {};

  for (int start = 0; start < depth; start += Step) {
#pragma unroll
    for (int i = 0; i < PerThread; ++i) {
      slabA[place(column, row + Step * i)] = a[(row + Step * i) * depth + start + column];
      slabB[place(row, column + Step * i)] = b[(start + row) * Tile + column + Step * i];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Step; ++k)
#pragma unroll
      for (int i = 0; i < PerThread; ++i)
#pragma unroll
        for (int j = 0; j < PerThread; ++j)
          sum[i][j] += slabA[place(k, row + Step * i)] * slabB[place(k, column + Step * j)];
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < PerThread; ++i)
#pragma unroll
    for (int j = 0; j < PerThread; ++j)
      c[(row + Step * i) * Tile + column + Step * j] = sum[i][j];
}

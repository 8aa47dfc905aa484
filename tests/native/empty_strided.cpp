// The call that at::empty_strided makes, without the headers that take ten seconds to compile.
#include <ATen/core/TensorBase.h>
#include <ATen/ops/empty_strided_ops.h>

#include <iostream>

class at::Tensor : public at::TensorBase {};

int main() {
  try {
    at::_ops::empty_strided::call({2, 3}, {3, 1}, {}, {}, c10::Device(c10::kCUDA), {});
  } catch (const c10::Error& error) {
    std::cerr << error.what_without_backtrace() << "\n";
    return 1;
  }
}

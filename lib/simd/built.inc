constexpr NoKernels table = {};

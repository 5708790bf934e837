# CONTRIBUTING.md has the command. The default destination, docs, holds pages of our own.
destination: .build/site

template:
  bootstrap: 5

reference:
  - title: Running code on the GPU
    contents:
      - gpuvec-package
      - as_gpu
      - gpu_accelerate
      - gpuvec-loops
      - gpu_compile
  - title: R's functions on the GPU
    contents:
      - gpuvec-operations
      - gpuvec-apply
      - gpuvec-statistics
      - gpuvec-frames
      - gpuvec-matrices
      - gpuvec-sparse
      - gpuvec-complex
      - gpuvec-packages
  - title: Making and evaluating arrays
    contents:
      - gpu_vector
      - gpu_runif
      - gpu_eval
  - title: Models and gradients
    contents:
      - gpu_lm_fit
      - gpu_gradient
      - gpu_objective
  - title: Matrices and neighbours
    contents:
      - gpu_batch_solve
      - gpu_svds
      - gpu_knn
  - title: Your own kernels
    contents:
      - gpu_function
      - gpu_kernel
  - title: Devices, memory and diagnosis
    contents:
      - gpu_device
      - gpu_precompile
      - gpu_memory
      - gpu_sitrep
      - gpu_profile
      - gpu_cluster

articles:
  - title: Guides
    navbar: ~
    contents:
      - gpuvec
      - models
      - sparse
      - memory
      - kernels
      - clusters

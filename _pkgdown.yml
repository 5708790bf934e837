# CONTRIBUTING.md has the command. The default destination, docs, holds pages of our own.
destination: .build/site

template:
  bootstrap: 5

reference:
  - title: Overview
    contents:
      - gpuvec-package
      - gpu_accelerate
      - gpu_compile
      - gpuvec-operations
      - gpuvec-apply
      - gpuvec-statistics
      - gpuvec-frames
      - gpuvec-matrices
      - gpuvec-sparse
      - gpuvec-complex
      - gpuvec-packages
  - title: Arrays
    contents:
      - as_gpu
      - gpu_vector
      - gpu_runif
      - gpu_eval
  - title: Models and batches
    contents:
      - gpu_lm_fit
      - gpu_batch_solve
      - gpu_svds
      - gpu_knn
  - title: Your own kernels
    contents:
      - gpu_function
      - gpu_gradient
      - gpu_objective
      - gpu_kernel
  - title: Devices, memory and diagnosis
    contents:
      - gpu_device
      - gpu_memory
      - gpu_sitrep
      - gpu_profile
      - gpu_cluster

articles:
  - title: Guides
    navbar: ~
    contents:
      - gpuvec
      - sparse
      - memory
      - models
      - kernels
      - clusters

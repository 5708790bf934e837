typedef void (*Entry)(void **parameters);

void run_grid(Entry kernel, unsigned blocks, unsigned threads, void **parameters);

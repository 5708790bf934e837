test_binary_operations("integer")

test_binary_operations("logical")

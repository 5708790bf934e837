test_binary_operations("float")

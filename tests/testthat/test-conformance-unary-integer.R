test_unary_operations("integer")

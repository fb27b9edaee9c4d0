"""Object stores on loopback for tests and benchmarks: a mock, SeaweedFS, and a proxy to put before them."""

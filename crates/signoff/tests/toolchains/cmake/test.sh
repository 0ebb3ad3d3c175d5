cmake -B build && cmake --build build && ctest --test-dir build --no-tests=error

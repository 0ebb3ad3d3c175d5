go get example.test/two@v1.0.0

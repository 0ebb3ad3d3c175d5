javac -d build AppTest.java && java -cp build AppTest

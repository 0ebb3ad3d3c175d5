echo /build >.gitignore
printf '#include <stdio.h>\nint main(void) { return puts("ran") < 0; }\n' >app.c
printf 'cmake_minimum_required(VERSION 3.20)\nproject(app C)\nadd_executable(app app.c)\nenable_testing()\nadd_test(runs app)\n' >CMakeLists.txt

printf '/build\n/.gradle\n' >.gitignore
echo "rootProject.name = 'app'" >settings.gradle
echo "plugins { id 'application' }; sourceSets.main.java.srcDirs = ['src']; application { mainClass = 'AppTest' }" >build.gradle
mkdir src && mv AppTest.java src

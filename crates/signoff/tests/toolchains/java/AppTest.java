import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;

public class AppTest {
    public static void main(String[] arguments) throws Exception {
        Files.delete(Files.createTempFile("app", ".txt"));
        try (ServerSocket server = new ServerSocket(0); Socket client = new Socket("localhost", server.getLocalPort())) {
            server.accept().getOutputStream().write(7);
            System.exit(client.getInputStream().read() == 7 ? 0 : 1);
        }
    }
}

# Chromium's own sandbox cannot start inside another, so test runners such as Playwright leave it off too.
python3 - <<'END'
import http.server, subprocess, tempfile, threading

server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
flags = "--headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
nowhere_else = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
browser = ["chromium", *flags.split(), *nowhere_else, f"--user-data-dir={tempfile.mkdtemp()}", "--dump-dom"]
page = subprocess.run([*browser, f"http://127.0.0.1:{server.server_port}"], stdout=subprocess.PIPE, text=True).stdout
assert "<body>42" in page, page
END

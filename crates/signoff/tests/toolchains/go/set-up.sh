go env -w GOPROXY=http://registry.test/go GOSUMDB=off GOFLAGS=-modcacherw CGO_ENABLED=0
go mod init example.test/app
cat >app_test.go <<'END'
package app

import ("net"; "testing"; "example.test/one")

func TestReachesItsOwnServer(t *testing.T) {
	server, _ := net.Listen("tcp", "127.0.0.1:0")
	if _, err := net.Dial("tcp", server.Addr().String()); err != nil || one.Name != "one" {
		t.Fatal(err)
	}
}
END
go get example.test/one@v1.0.0
go test ./...

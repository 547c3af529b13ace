# frozen_string_literal: true

module SyncPipeline
  # Answers the readiness probe while the input reads. Logstash's own API answers long before that.
  class Readiness
    ANSWER = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".to_java_bytes

    def initialize(host, port)
      @server = java.net.ServerSocket.new(port, 16, java.net.InetAddress.getByName(host))
    end

    # Serves one probe, if one comes within this time.
    def answer(millis)
      @server.setSoTimeout(millis)
      socket = @server.accept
      socket.setSoTimeout(1000)
      # A socket that is closed with unread data resets the connection.
      socket.getInputStream.read(Java::byte[4096].new)
      socket.getOutputStream.write(ANSWER)
    rescue java.io.IOException
      nil
    ensure
      socket&.close
    end

    def close
      @server.close
    end
  end
end

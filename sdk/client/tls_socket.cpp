#include "client/socket.hpp"

#include <roost/client/error.hpp>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>

#include <system_error>

namespace roost::client {
namespace {

std::string lastReason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* const reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "the broker closed the connection";
}

bool isRefusalOfOurCertificate(unsigned long code) {
  if (ERR_GET_LIB(code) != ERR_LIB_SSL) return false;
  switch (ERR_GET_REASON(code) - SSL_AD_REASON_OFFSET) {
    case SSL_AD_BAD_CERTIFICATE:
    case SSL_AD_UNSUPPORTED_CERTIFICATE:
    case SSL_AD_CERTIFICATE_REVOKED:
    case SSL_AD_CERTIFICATE_EXPIRED:
    case SSL_AD_CERTIFICATE_UNKNOWN:
    case SSL_AD_CERTIFICATE_REQUIRED:
    case SSL_AD_UNKNOWN_CA: return true;
    default: return false;
  }
}

void require(bool done, const std::string& what) {
  if (!done) throw Error(Error::Cause::Security, what + ": " + lastReason());
}

// OpenSSL's socket writer, less the SIGPIPE that would end the user's program.
const BIO_METHOD* quietSocketMethod() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* const made = BIO_meth_new(BIO_TYPE_SOCKET, "socket without SIGPIPE");
    BIO_meth_set_create(made, BIO_meth_get_create(BIO_s_socket()));
    BIO_meth_set_destroy(made, BIO_meth_get_destroy(BIO_s_socket()));
    BIO_meth_set_ctrl(made, BIO_meth_get_ctrl(BIO_s_socket()));
    BIO_meth_set_read(made, BIO_meth_get_read(BIO_s_socket()));
    BIO_meth_set_write(made, [](BIO* bio, const char* bytes, int size) {
      const auto sent = int(::send(int(BIO_get_fd(bio, nullptr)), bytes, std::size_t(size), MSG_NOSIGNAL));
      BIO_clear_retry_flags(bio);
      if (BIO_sock_should_retry(sent) != 0) BIO_set_retry_write(bio);
      return sent;
    });
    return made;
  }();
  return method;
}

using Context = std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)>;

Context makeContext(const TlsOptions& options) {
  Context context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  require(context != nullptr, "cannot set up TLS");
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  if (options.caFile.empty()) {
    require(SSL_CTX_set_default_verify_paths(context.get()) == 1, "cannot load the system's certificates");
  } else {
    require(SSL_CTX_load_verify_file(context.get(), options.caFile.c_str()) == 1, "cannot load " + options.caFile);
  }
  if (const std::string& certificate = options.certificateFile; !certificate.empty()) {
    const std::string& key = options.keyFile.empty() ? certificate : options.keyFile;
    require(SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()) == 1, "cannot load " + certificate);
    require(SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) == 1, "cannot load " + key);
  }
  return context;
}

class TlsSocket final : public Socket {
 public:
  TlsSocket(FileDescriptor plain, const std::string& host, const TlsOptions& options)
      : Socket(std::move(plain)), tls_(SSL_new(makeContext(options).get()), SSL_free) {
    require(tls_ != nullptr, "cannot set up TLS");
    BIO* const bio = BIO_new(quietSocketMethod());
    require(bio != nullptr, "cannot set up TLS");
    BIO_set_fd(bio, descriptor(), BIO_NOCLOSE);
    SSL_set_bio(tls_.get(), bio, bio);
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls_.get()), host.c_str()) == 1) return;
    SSL_set_hostflags(tls_.get(), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    require(SSL_set1_host(tls_.get(), host.c_str()) == 1 && SSL_set_tlsext_host_name(tls_.get(), host.c_str()) == 1,
            "cannot set up TLS for " + host);
  }

  void shakeHands(Waiter& waiter, Instant deadline) {
    for (;;) {
      ERR_clear_error();
      const int result = SSL_connect(tls_.get());
      if (result == 1) return;
      if (const long verdict = SSL_get_verify_result(tls_.get()); verdict != X509_V_OK) {
        throw Error(Error::Cause::Security,
                    std::string("its certificate is not accepted: ") + X509_verify_cert_error_string(verdict));
      }
      await(wanted(result), waiter, deadline);
    }
  }

  std::size_t read(std::span<char> space) override {
    return transfer(space.size(), [&](std::size_t done, std::size_t* moved) {
      return SSL_read_ex(tls_.get(), space.data() + done, space.size() - done, moved);
    });
  }

  std::size_t write(std::string_view bytes) override {
    return transfer(bytes.size(), [&](std::size_t done, std::size_t* moved) {
      return SSL_write_ex(tls_.get(), bytes.data() + done, bytes.size() - done, moved);
    });
  }

 private:
  // The poll(2) event that an unfinished call waits for.
  short wanted(int result) {
    switch (SSL_get_error(tls_.get(), result)) {
      case SSL_ERROR_WANT_READ: return POLLIN;
      case SSL_ERROR_WANT_WRITE: return POLLOUT;
      default:
        require(!isRefusalOfOurCertificate(ERR_peek_error()), "it needs a client certificate that it trusts");
        throw Error(Error::Cause::Disconnected, "TLS: " + lastReason());
    }
  }

  // OpenSSL moves one record a call. A failure after some progress shows again in the next transfer.
  std::size_t transfer(std::size_t size, auto step) {
    ERR_clear_error();
    std::size_t done = 0;
    for (std::size_t moved = 0; done < size; done += moved) {
      if (step(done, &moved) == 1) continue;
      if (done == 0) wanted(0);
      break;
    }
    return done;
  }

  std::unique_ptr<SSL, void (*)(SSL*)> tls_;
};

}  // namespace

std::unique_ptr<Socket> startTls(FileDescriptor plain, const std::string& host, const TlsOptions& options,
                                 Waiter& waiter, Instant deadline) {
  auto socket = std::make_unique<TlsSocket>(std::move(plain), host, options);
  socket->shakeHands(waiter, deadline);
  return socket;
}

}  // namespace roost::client

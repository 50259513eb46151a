// The console's files and its logins.
#include "admin/assets.hpp"
#include "admin/call.hpp"

namespace roost::admin {
namespace {

std::string_view contentTypeOf(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

void serveAsset(Services& /*services*/, const CallPointer& call) {
  const Asset& asset = *std::ranges::find(consoleAssets(), call->route.path, &Asset::path);
  call->respond({.body = std::string(asset.contents), .contentType = contentTypeOf(asset.path)});
}

/// The token follows "#", so a browser sends it in no request line and no Referer.
void makeLink(Services& services, const CallPointer& call) {
  const std::string url = services.report().consoleUrl;
  if (url.empty()) {
    throw ApiError(409,
                   "the console needs a listener: add http = \"127.0.0.1:8161\" under [listen] in roost.toml, and "
                   "restart the container");
  }
  call->answer(Json::object({{"url", url + "#login=" + services.links.issue("")}}));
}

/// A session is a bearer token: a cookie would also go to every other server on the same host.
void logIn(Services& services, const CallPointer& call) {
  call->answer(Json::object({{"token", services.sessions.issue(call->caller.user)}, {"user", call->caller.user}}));
}

void logOut(Services& services, const CallPointer& call) {
  services.sessions.revoke(credentials(call->request, "Bearer").value_or(""));
  call->answer();
}

}  // namespace

Routes consoleRoutes() {
  Routes routes{{"POST", "/api/console/link", Access::Local, {}, makeLink, true},
                {"POST", "/api/login", Access::Link, {}, logIn, true},
                {"POST", "/api/logout", Access::Login, {}, logOut}};
  for (const Asset& asset : consoleAssets()) routes.push_back({"GET", asset.path, Access::Public, {}, serveAsset});
  return routes;
}

}  // namespace roost::admin

import { execFileSync } from "node:child_process";
import { chromium, firefox } from "playwright-core";

const find = (command) => execFileSync("sh", ["-c", `command -v "${command}"`], { encoding: "utf8" }).trim();

/** Starts the system's Chromium or Firefox, without its own background traffic. */
export function launch(name = "chromium") {
  if (name === "firefox") {
    // This channel drives a Firefox that is not patched for Playwright, through WebDriver BiDi.
    const firefoxUserPrefs = { "network.dns.disabled": true, "network.captive-portal-service.enabled": false };
    return firefox.launch({ channel: "moz-firefox", executablePath: find("${FIREFOX:-firefox-esr}"), firefoxUserPrefs });
  }
  return chromium.launch({
    executablePath: find("${CHROMIUM:-chromium}"),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
}

import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

/** Starts the system's Chromium, without its own background traffic. */
export function launch() {
  const find = ["-c", 'command -v "${CHROMIUM:-chromium}"'];
  return chromium.launch({
    executablePath: execFileSync("sh", find, { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
}

// node run.js CASE LINK: runs one of cases.js. A script error, a breach of the content security policy, a script's
// dialog or a request to another origin fails it.
import assert from 'node:assert/strict';
import {chromium} from 'playwright-core';
import * as cases from './cases.js';

const [name, link] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath: process.env.ROOST_CHROMIUM,
  args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
});
try {
  const page = await browser.newPage({viewport: {width: 1280, height: 720}});
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on('pageerror', error => faults.push(error.stack));
  page.on('console', line => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on('dialog', dialog => faults.push(dialog.message()) && dialog.dismiss());
  page.on('request', request => new URL(request.url()).origin === new URL(link).origin || faults.push(request.url()));
  try {
    await cases[name](page, link);
  } finally {
    assert.deepEqual(faults, []);
  }
} finally {
  await browser.close();
}

// What a person does in the console. test_console.py prepares the container and checks it afterwards.
import assert from 'node:assert/strict';

const markup = '<img src=x onerror=alert(1)><b>bold</b>';

const shoot = (page, name) => page.screenshot({path: `${process.env.ROOST_SCREENSHOTS}/${name}.png`, fullPage: true});
const press = (scope, name) => scope.getByRole('button', {name, exact: true}).click();
const fitsWindow = page => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);
const background = page => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

async function open(page, link, title) {
  await page.goto(link);
  await page.getByRole('navigation').getByRole('link', {name: title}).click();
}

/** Sends orders from the page, in waves, for as long as it is open. */
const startTraffic = page => page.evaluate(async () => {
  const {post} = await import('./api.js');
  setInterval(() => {
    for (let left = 5 + 3 * Math.sin(Date.now() / 900); left > 0; --left) {
      post('send', {destination: 'orders', message: {body: 'order'}});
    }
  }, 50);
});

export async function overview(page, link) {
  await open(page, link, 'Overview');
  assert.ok(!page.url().includes('login'));
  await startTraffic(page);
  for (const name of ['orders', 'checkout', 'placed', 'billing', 'invoices', 'DLQ.refunds']) {
    await page.locator('.flow .name').getByText(name, {exact: true}).waitFor();
  }
  await page.locator('.edge.active text').first().getByText('/s').waitFor();
  await page.waitForFunction(() => document.querySelector('.chart polyline').points.length > 10);
  await shoot(page, 'overview');

  const light = await background(page);
  await page.emulateMedia({colorScheme: 'dark'});
  assert.notEqual(await background(page), light);
  await page.getByRole('link', {name: /^scripted/}).click();
  await page.getByText('card expired').first().waitFor();
  await shoot(page, 'handler-dark');
  await press(page, 'Theme');
  assert.equal(await background(page), light);

  await page.setViewportSize({width: 380, height: 800});
  for (const name of ['Handlers', 'Destinations', 'Messages', 'Dead letters', 'Overview']) {
    await page.getByRole('navigation').getByRole('link', {name}).click();
    await page.getByRole('heading', {name, level: 1}).waitFor();
    await page.locator('.card').first().waitFor();
    assert.ok(await fitsWindow(page), name);
  }
  await shoot(page, 'narrow');
}

async function tabTo(page, text) {
  for (let presses = 0; await page.evaluate(() => document.activeElement.textContent) !== text; ++presses) {
    assert.ok(presses < 60, `${text} cannot be reached with Tab`);
    await page.keyboard.press('Tab');
  }
}

export async function keyboard(page, link) {
  await page.goto(link.split('#')[0]);
  await page.getByLabel('User').waitFor();
  await page.keyboard.type('ada');
  await page.keyboard.press('Tab');
  await page.keyboard.type('wrong\n');
  await page.getByText('wrong user name or password').waitFor();
  await page.getByLabel('Password').fill('sésame');
  await page.keyboard.press('Enter');
  await page.locator('.flow').waitFor();
  for (const [text, arrived] of [['Handlers', 'Deployments'], ['billing', 'Last errors'], ['Pause', 'Resume']]) {
    await tabTo(page, text);
    await page.keyboard.press('Enter');
    await page.getByText(arrived, {exact: true}).waitFor();
  }
  assert.equal(await page.evaluate(() => document.activeElement.textContent), 'Resume', 'an update keeps the focus');
  await press(page, 'Log out');
  await page.getByLabel('Password').waitFor();
}

export async function messages(page, link) {
  await open(page, link, 'Messages');
  await page.getByLabel('Destination').fill('notes');
  for (const [body, properties] of [[markup, '{"n": 9007199254740993}'], ['plain', '']]) {
    await page.getByLabel('Body').fill(body);
    await page.getByLabel('Properties').fill(properties);
    await press(page, 'Send');
    await page.locator('.excerpt').getByText(body).waitFor();
  }
  await page.getByLabel('Selector').fill('n >');
  await press(page, 'Browse');
  await page.getByRole('status').getByText('column').waitFor();
  await page.getByLabel('Selector').fill('n > 1');
  await press(page, 'Browse');
  await page.locator('.excerpt').getByText('plain').waitFor({state: 'detached'});
  await page.locator('summary').click();
  await page.getByText('9007199254740993', {exact: true}).waitFor();
  assert.equal(await page.locator('main img, main b').count(), 0);
  await shoot(page, 'messages');
}

export async function dead(page, link) {
  await open(page, link, 'Dead letters');
  await page.getByRole('heading', {name: markup}).waitFor();
  await page.getByText('Stack trace').click();
  await page.locator('pre').getByText('writeThroughNull').waitFor();
  const expired = page.locator('.reason', {hasText: 'card expired'});
  await expired.getByText('Messages', {exact: true}).click();
  await expired.getByRole('checkbox').nth(0).check();
  await expired.getByRole('checkbox').nth(2).check();
  await shoot(page, 'dead');

  const agree = async (scope, label, question, answer) => {
    await press(scope, label);
    await page.getByRole('dialog').getByText(question).waitFor();
    await press(page.getByRole('dialog'), answer);
    await page.locator('dialog').waitFor({state: 'detached'});
  };
  await agree(page, 'Purge all', 'Delete 5 dead letters', 'Cancel');
  await agree(expired, 'Replay selected', 'Send 2 dead letters', 'Replay');
  await expired.locator('.badge').getByText('1').waitFor();
  await agree(expired, 'Purge these', 'Delete 1 dead letter ', 'Purge');
  await expired.waitFor({state: 'detached'});
  await agree(page, 'Purge all', 'Delete 2 dead letters', 'Purge');
  await page.getByText('No dead letter.').waitFor();
}

export async function manyQueues(page, link) {
  await open(page, link, 'Destinations');
  await page.getByRole('heading', {name: /of 10,0\d\d, deepest first/}).waitFor();
  assert.ok(await page.getByRole('row').count() < 120);
  await page.getByLabel('Filter').fill('tenant.987');
  await page.getByRole('link', {name: 'tenant.9876'}).waitFor();
  await shoot(page, 'destinations');
}

// Numbers, times and names as people read them.

const whole = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', {notation: 'compact', maximumSignificantDigits: 3});

export const count = value => whole.format(value);
export const brief = value => short.format(value);
export const perSecond = value => `${brief(Math.round(value * 10) / 10)}/s`;
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const time = milliseconds => new Date(milliseconds).toLocaleString();

function scaled(value, units) {
  const [size, unit] = units.findLast(([least]) => value >= least) ?? units[0];
  return `${Number((value / size).toFixed(value < 10 * size ? 1 : 0))} ${unit}`;
}

export const bytes = value => scaled(value, ['B', 'KiB', 'MiB', 'GiB', 'TiB'].map((unit, at) => [1024 ** at, unit]));

export const seconds = value =>
  scaled(value, [[1e-6, 'µs'], [1e-3, 'ms'], [1, 's'], [60, 'min'], [3600, 'h'], [86400, 'd']]);

export const queueName = queue => `${queue.temporary ? 'temp-queue' : 'queue'}://${queue.name}`;
export const bareName = destination => destination.slice(destination.indexOf('://') + 3);
export const isDeadLetterQueue = destination => destination.startsWith('queue://DLQ.');
export const pageLink = (page, parameters) => `#${page}?${new URLSearchParams(parameters)}`;

// Talking to the server. Addresses are relative, so each carries the token that is in the page's own.

import { reviewer } from "./session.js";

const RETRY_MILLISECONDS = 250;

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.answered = status !== undefined;
    this.conflict = status === 409;
  }
}

/** Tells how many requests are waiting for another command to let go of the store. */
export const busy = Object.assign(new EventTarget(), { requests: 0 });

export function address(route, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return `api/${route}?${new URLSearchParams(given)}`;
}

export const get = (route, query) => ask(address(route, query));

export const post = (route, body) =>
  ask(`api/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ who: reviewer.name, ...body }),
  });

async function ask(url, options) {
  let response = await send(url, options);
  if (response.status === 503) {
    // A busy store saved nothing, so asking again is safe.
    noteBusy(+1);
    try {
      while (response.status === 503) {
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
        response = await send(url, options);
      }
    } finally {
      noteBusy(-1);
    }
  }
  if (response.ok) return response.json();
  const isJson = response.headers.get("Content-Type")?.includes("json");
  throw new Refusal(isJson ? (await response.json()).error : await response.text(), response.status);
}

function send(url, options) {
  return fetch(url, options).catch(() => {
    throw new Refusal("The server does not answer. Is `curate review` still running, and the tunnel if you use one?");
  });
}

function noteBusy(step) {
  busy.requests += step;
  busy.dispatchEvent(new Event("change"));
}

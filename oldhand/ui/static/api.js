// Requests to the server, which all carry the token.

/** Moves the token out of the address bar, into storage that only this tab can read. */
export function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return;
  sessionStorage.setItem("token", given);
  sessionStorage.removeItem("project");
  history.replaceState(null, "", "#memories");
}

async function request(method, route, query, body) {
  const headers = {
    Authorization: `Bearer ${encodeURIComponent(sessionStorage.getItem("token"))}`,
    "Content-Type": "application/json",
  };
  const project = sessionStorage.getItem("project") ?? "";
  const response = await fetch(`api/${route}?${new URLSearchParams({ ...query, project })}`, {
    method,
    headers,
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server does not answer. Start `oldhand ui` again, and open its new address.");
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  const cause = typeof detail === "string" ? detail : `the request failed (${response.status})`;
  throw new Error(`${cause[0].toUpperCase()}${cause.slice(1)}.`);
}

export const get = (route, query = {}) => request("GET", route, query);
export const post = (route, query, body) => request("POST", route, query, body);

/** Calls `use` only with an answer that differs from the last, so that a poll disturbs nothing. */
export function ifChanged(use) {
  let last;
  return (answer, ...more) => {
    const now = JSON.stringify([answer, more]);
    if (now !== last) use(answer, ...more);
    last = now;
  };
}

/** A `get` whose answer, or failure, counts only if nothing newer has been asked meanwhile. */
export function latestOnly() {
  let asked = 0;
  return async (route, query, use) => {
    const own = ++asked;
    try {
      const answer = await get(route, query);
      if (own === asked) use(answer);
    } catch (error) {
      if (own === asked) throw error;
    }
  };
}

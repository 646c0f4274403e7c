// Requests with the token of whoever signed in.

export const TOKEN = "chinwag admin token";

/** `body` is sent as JSON, unless it is a file or a text. A 401 is also announced, as the event "signed-out". */
export async function request(path, body, method = body === undefined ? "GET" : "POST") {
  const headers = { authorization: `Bearer ${sessionStorage[TOKEN] ?? ""}` };
  const isRaw = body === undefined || typeof body === "string" || body instanceof Blob;
  const url = new URL(`../../v1/${path}`, import.meta.url);
  const response = await fetch(url, { method, headers, body: isRaw ? body : JSON.stringify(body) }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  const isJson = response.headers.get("content-type")?.includes("json") && response.status !== 204;
  const content = isJson ? await response.json() : await response.blob();
  if (response.status === 401) dispatchEvent(new Event("signed-out"));
  if (!response.ok) throw Object.assign(new Error(content.message ?? response.statusText), { status: response.status });
  return content;
}

export function query(values) {
  return `?${new URLSearchParams(values)}`;
}

export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

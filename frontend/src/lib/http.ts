/** A request that the server answered with an error. Its message is meant for the user. */
export class HttpError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Read at each request, since logging in again in another tab replaces the token. */
function csrfToken(): string {
  return document.cookie.match(/(?:^|; )acumark_csrf=([^;]+)/)?.[1] ?? "";
}

/** Call the REST API as the logged-in user. A lost network rejects with the browser's TypeError. */
export async function request<T>(method: string, url: string, body?: object, init?: RequestInit): Promise<T> {
  const headers: Record<string, string> = { Accept: "application/json", "X-CSRFToken": csrfToken() };
  const isForm = body instanceof FormData;
  if (body && !isForm) headers["Content-Type"] = "application/json";
  const response = await fetch(url, { method, headers, body: isForm ? body : JSON.stringify(body), ...init });
  if (response.ok) return (response.status === 204 ? undefined : await response.json()) as T;
  const answer = await response.json().catch(() => ({}));
  throw new HttpError(answer.detail ?? `${response.status} ${response.statusText}`, response.status);
}

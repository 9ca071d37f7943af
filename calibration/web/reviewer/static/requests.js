// Posts to one of this screen's routes. An error that the server worded has its status.

export async function post(route, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(route, { method: "POST", headers, body: JSON.stringify(body), signal });
  const reply = await response.json();
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

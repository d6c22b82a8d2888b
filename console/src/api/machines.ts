import { api, body } from "./client";
import { collect } from "./pages";

/** All of them, however many pages that takes. */
export async function fetchMachines() {
  const { items } = await collect((cursor) =>
    body(api.GET("/v1/machines", { params: { query: { limit: 1000, cursor } } })),
  );
  return items;
}

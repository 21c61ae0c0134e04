import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  type UseMutationResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { hasStatus, type Params, request, withParams } from "./api.js";
import type { List } from "./records.js";

const PAGE_SIZE = 50;

/** Queries under this key are read again whenever the server reports a change. */
const LIVE = "live";
export const ME = ["me"];

/** A refusal may mean that the session has ended, or that it is now someone else's. */
function noticeSignOut(error: unknown, key?: readonly unknown[]): void {
  if (hasStatus(error, 401, 403, 404) && key?.[0] !== ME[0]) void cache.invalidateQueries({ queryKey: ME });
}

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: (error, query) => noticeSignOut(error, query.queryKey) }),
  mutationCache: new MutationCache({ onError: (error) => noticeSignOut(error), onSettled: () => void refresh() }),
  // "always": an answer given offline must fail at once, and never be queued to go out later, unwatched.
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});

export function refresh(): Promise<void> {
  return cache.invalidateQueries({ queryKey: [LIVE] });
}

interface GetOptions {
  enabled?: boolean;
  staleTime?: number;
  refetchInterval?: number | false;
  refetchIntervalInBackground?: boolean;
}

export function liveQuery<Result>(path: string): { queryKey: string[]; queryFn(): Promise<Result> } {
  return { queryKey: [LIVE, path], queryFn: () => request<Result>("GET", path) };
}

export function useLive<Result>(path: string, options: GetOptions = {}): UseQueryResult<Result> {
  return useQuery({ ...liveQuery<Result>(path), ...options });
}

/** For what is costly to read or seldom changes, and so is not read again at each event. */
export function useSnapshot<Result>(path: string, options: GetOptions = {}): UseQueryResult<Result> {
  return useQuery({ queryKey: ["snapshot", path], queryFn: () => request<Result>("GET", path), ...options });
}

export interface Pages<Item> {
  data: Item[] | undefined;
  error: Error | null;
  refetch(): unknown;
  /** While it is true, `data` is still that of the filter before. */
  isPlaceholderData: boolean;
  /** Absent on the last page. */
  more: (() => void) | undefined;
}

export function usePages<Item>(
  path: string,
  params: Params,
  idOf = (item: Item): string => Object(item).id,
): Pages<Item> {
  const { data, error, refetch, hasNextPage, fetchNextPage, isFetching, isPlaceholderData } = useInfiniteQuery({
    queryKey: [LIVE, path, params],
    queryFn: ({ pageParam: cursor }) =>
      request<List<Item> & { next: string | null }>("GET", withParams(path, { ...params, limit: PAGE_SIZE, cursor })),
    initialPageParam: "",
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
  });
  // A change on the server cancels the read of a further page, so the wish for it is kept until it has come.
  const [wishedAt, setWishedAt] = useState<string>();
  const extent = `${data?.pages.length} ${withParams(path, params)}`;
  useEffect(() => {
    if (wishedAt !== extent) setWishedAt(undefined);
    else if (hasNextPage && !isFetching && !error) void fetchNextPage();
  }, [wishedAt, extent, hasNextPage, isFetching, error, fetchNextPage]);
  const more = (): void => {
    setWishedAt(extent);
    if (error) void fetchNextPage();
  };
  const items = data?.pages.flatMap((page) => page.items);
  const unique = items && [...new Map(items.map((item) => [idOf(item), item])).values()];
  return { data: unique, error, refetch, isPlaceholderData, more: hasNextPage ? more : undefined };
}

/** A change on the server. What is on screen is read again afterwards, whether it worked or not. */
export function useAction<Input = void, Result = unknown>(
  act: (input: Input) => Promise<Result>,
  onSuccess?: (result: Result) => void,
): UseMutationResult<Result, Error, Input> {
  return useMutation({ mutationFn: (input: Input) => act(input), onSuccess: (result) => onSuccess?.(result) });
}

import type { ReviewItem } from "../verify/review/item.ts";
import { reviewLines } from "../verify/wording.ts";
import { plain } from "./plain.ts";

export function reviewParagraph(review: ReviewItem[], margin = "", most?: number): string[] {
  if (review.length === 0) return [];
  const lines = reviewLines(review, most).map((line) => `  ${plain(line).replaceAll("\n", " ")}`);
  return ["To look at:", ...lines].map((line) => margin + line);
}

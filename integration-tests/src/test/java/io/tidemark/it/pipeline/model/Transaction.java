package io.tidemark.it.pipeline.model;

import java.util.Optional;

/**
 * How a statement ran.
 *
 * @param id of the transaction that it added to the history, if it added one
 * @param hasSessionRetention whether its session had {@code tidemark.retain-replaced} set
 * @param hasDied whether its driver died before the statement returned
 */
public record Transaction(Optional<String> id, boolean hasSessionRetention, boolean hasDied) {}

<?php
// Lists each language's names for the file and category namespaces, as an installed MediaWiki knows them.
//   php scripts/list_editions.php /usr/share/mediawiki > wikimatch/wikipedia/editions.json

$root = $argv[1];
require "$root/includes/AutoLoader.php";
require "$root/vendor/autoload.php";
require "$root/includes/Defines.php";

function settings( string $root, string $code ): array {
    $path = "$root/languages/messages/Messages" . ucfirst( str_replace( '-', '_', $code ) ) . '.php';
    $namespaceNames = $namespaceAliases = [];
    $fallback = '';
    if ( is_file( $path ) ) {
        require $path;
    }
    return [ array_flip( $namespaceNames ) + $namespaceAliases, array_filter( explode( ', ', (string)$fallback ) ) ];
}

// Wikipedia's own codes for some editions.
$standIns = LanguageCode::getDeprecatedCodeMapping() + [ 'no' => 'nb', 'simple' => 'en' ];
$lines = [];
foreach ( array_keys( MediaWiki\Languages\Data\Names::$names ) as $code ) {
    [ $names, $fallbacks ] = settings( $root, $standIns[$code] ?? $code );
    foreach ( $fallbacks as $other ) {
        $names += settings( $root, $other )[0];
    }
    $wanted = array_filter( $names, fn ( $number ) => in_array( $number, [ NS_FILE, NS_CATEGORY ], true ) );
    $lines[] = json_encode( $code ) . ':' . json_encode( (object)$wanted, JSON_UNESCAPED_UNICODE );
}
// Wikipedias that are newer than Debian's MediaWiki, from Pywikibot's list. Their API and dumps name their namespaces.
$newer = explode( ' ', 'ann bdr bew bol dga iba igl isv kai kaj kge knc kus mag nr nup ppl rki tig tok' );
foreach ( array_diff( $newer, array_keys( MediaWiki\Languages\Data\Names::$names ) ) as $code ) {
    $lines[] = json_encode( $code ) . ':{}';
}
echo "{\n" . implode( ",\n", $lines ) . "\n}\n";

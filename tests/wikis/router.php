<?php
// Serves /LANG/api.php from the wiki whose settings are in WIKIS/LANG/.
if ( !preg_match( '~^/([a-z-]+)/api\.php(\?|$)~', $_SERVER['REQUEST_URI'], $match )
    || !is_dir( getenv( 'WIKIS' ) . "/$match[1]" )
) {
    http_response_code( 404 );
    exit;
}
define( 'MW_CONFIG_FILE', getenv( 'WIKIS' ) . "/$match[1]/LocalSettings.php" );
chdir( $_SERVER['DOCUMENT_ROOT'] );
require $_SERVER['DOCUMENT_ROOT'] . '/api.php';
